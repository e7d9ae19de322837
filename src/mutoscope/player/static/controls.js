// From keys and touches to the action for the next frame.

const STILLEST = 0;

// A key that is meant for the browser, or for an open dialog.
export function isElsewhere(event) {
  return event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
}

// An input is a direction's name or an action's number.
export class Controls {
  #held = new Map(); // from key or finger to input, oldest first
  #tapped = null; // a press so short that no frame has seen it yet
  #model;
  #onPress;

  constructor(model, keys, onPress) {
    this.#model = model;
    this.#onPress = onPress;
    addEventListener("keydown", (event) => {
      const input = keys.inputOf(event.code);
      if (input === undefined || isElsewhere(event)) return;
      event.preventDefault();
      if (!event.repeat) this.#press(event.code, input);
    });
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#held.delete(event.pointerId));
    }
    addEventListener("blur", () => this.#held.clear());
  }

  attach(button, input) {
    button.disabled = !this.#knows(input);
    button.addEventListener("pointerdown", (event) => this.#press(event.pointerId, input));
    button.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  // The newest input wins, and two directions combine where the model has a slanting action.
  take() {
    const inputs = [...this.#held.values()].reverse();
    if (!inputs.length && this.#tapped !== null) inputs.push(this.#tapped);
    this.#tapped = null;
    const [newest = STILLEST] = inputs;
    if (typeof newest === "number") return { action: newest, inputs };
    const { steering } = this.#model;
    const slanting = inputs.map((other) => steering[`${newest}-${other}`] ?? steering[`${other}-${newest}`]);
    return { action: slanting.find((action) => action !== undefined) ?? steering[newest], inputs };
  }

  #knows(input) {
    return input in this.#model.steering || input in this.#model.actions;
  }

  #press(source, input) {
    if (this.#knows(input)) {
      this.#held.set(source, input);
      this.#tapped = input;
    }
    this.#onPress();
  }
}
