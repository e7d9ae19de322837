// From keys and touches to the action for the next frame.

// By position on the keyboard, so that WASD keeps its shape in every layout.
const DIRECTION_KEYS = {
  ArrowLeft: "left", KeyA: "left",
  ArrowRight: "right", KeyD: "right",
  ArrowUp: "up", KeyW: "up",
  ArrowDown: "down", KeyS: "down",
};
const STILLEST = 0;

export function isShortcut(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

// An input is a direction's name or an action's number.
export class Controls {
  #held = new Map(); // from key or finger to input, oldest first
  #tapped = null; // a press so short that no frame has seen it yet
  #model;
  #onPress;

  constructor(model, onPress) {
    this.#model = model;
    this.#onPress = onPress;
    addEventListener("keydown", (event) => {
      const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
      const input = digit ? Number(digit[1]) : DIRECTION_KEYS[event.code];
      if (input === undefined || isShortcut(event)) return;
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
