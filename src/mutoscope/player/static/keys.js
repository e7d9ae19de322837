// Which key stands for which input, as the player has chosen it. An input is a direction or an action's number.

const STORE = "mutoscope.keys";
// By position on the keyboard, so that WASD keeps its shape in every layout.
const USUAL = {
  ArrowLeft: "left", KeyA: "left",
  ArrowRight: "right", KeyD: "right",
  ArrowUp: "up", KeyW: "up",
  ArrowDown: "down", KeyS: "down",
};
for (let digit = 0; digit < 10; digit++) USUAL[`Numpad${digit}`] = USUAL[`Digit${digit}`] = digit;

export class Keys {
  #chosen = {}; // from input to { code, name }

  constructor() {
    try {
      this.#chosen = JSON.parse(localStorage.getItem(STORE)) ?? {};
    } catch {} // a sandboxed frame has no storage
  }

  // A chosen key replaces the input's usual ones, except for the arrows.
  inputOf(code) {
    const [input] = Object.entries(this.#chosen).find(([, key]) => key.code === code) ?? [];
    if (input) return /\d/.test(input) ? Number(input) : input;
    return USUAL[code] in this.#chosen && !code.startsWith("Arrow") ? undefined : USUAL[code];
  }

  nameOf(input) {
    const usual = Object.keys(USUAL).find((code) => /^(Key|Digit)/.test(code) && this.inputOf(code) === input);
    return this.#chosen[input]?.name ?? usual?.at(-1) ?? "";
  }

  // Opens the dialog in which keys for `inputs` are chosen, and resolves once it is closed.
  edit(inputs) {
    const dialog = document.querySelector("#keys");
    const buttons = inputs.map(() => document.querySelector("#binding").content.firstElementChild.cloneNode(true));
    let waiting;
    const show = (input) => {
      waiting = input;
      buttons.forEach((button, index) => {
        const own = inputs[index];
        button.firstChild.textContent = typeof own === "number" ? `action ${own}` : own;
        button.lastChild.textContent = own === waiting ? "…" : this.nameOf(own);
        button.ariaPressed = own === waiting;
        button.onclick = () => show(own);
      });
    };
    dialog.onkeydown = (event) => {
      if (waiting === undefined) return;
      event.preventDefault();
      if (!/^(Escape|Control|Meta|Alt)/.test(event.code)) this.#choose(waiting, event);
      show();
    };
    dialog.onreset = () => {
      this.#keep({});
      show();
    };
    show();
    dialog.querySelector("div").replaceChildren(...buttons);
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = resolve));
  }

  #choose(input, { code, key }) {
    const others = Object.entries(this.#chosen).filter(([, chosen]) => chosen.code !== code);
    const name = key.trim().length === 1 ? key.toUpperCase() : code;
    this.#keep({ ...Object.fromEntries(others), [input]: { code, name } });
  }

  #keep(chosen) {
    this.#chosen = chosen;
    try {
      localStorage.setItem(STORE, JSON.stringify(chosen));
    } catch {}
  }
}
