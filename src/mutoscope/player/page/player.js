// The page: it draws frames at the footage's rate, and shows what is pressed.

import { Controls, isShortcut } from "./controls.js";
import { describeModel, startGame } from "./engine.js";

const $ = (selector) => document.querySelector(selector);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const model = await describeModel();
const screen = Object.assign($("#screen"), { width: model.width, height: model.height });
const picture = new ImageData(model.width, model.height);
picture.data.fill(255);

let game = null;
let seed = -1;
let playing = null; // a token that the running loop keeps checking, or null while paused

const controls = new Controls(model, play);
const padButtons = [...document.querySelectorAll("#pad button")];
const actionButtons = model.actions.map(makeActionButton);

function makeActionButton({ direction, movement: [x, y], share }, action) {
  const button = $("#action").content.firstElementChild.cloneNode(true);
  button.querySelector("kbd").textContent = action;
  const speed = Math.hypot(x, y);
  button.querySelector(".name").textContent = speed ? `${direction}, ${speed.toFixed(1)} px` : direction;
  button.querySelector(".share").textContent = `${Math.round(100 * share)}%`;
  button.querySelector(".arrow").classList.toggle("still", !speed);
  button.style.setProperty("--angle", `${Math.atan2(y, x)}rad`);
  controls.attach(button, action);
  return button;
}

function draw(rgb) {
  for (let from = 0, to = 0; from < rgb.length; from += 3, to += 4) {
    picture.data[to] = rgb[from];
    picture.data[to + 1] = rgb[from + 1];
    picture.data[to + 2] = rgb[from + 2];
  }
  screen.getContext("2d").putImageData(picture, 0, 0);
}

// A whole number of the display's pixels for each of the model's keeps every edge sharp.
function fitScreen() {
  const { clientWidth, clientHeight } = $("#stage");
  const room = devicePixelRatio * Math.min(clientWidth / model.width, clientHeight / model.height);
  const zoom = (Math.floor(room) || room) / devicePixelRatio;
  screen.style.width = `${model.width * zoom}px`;
  screen.style.height = `${model.height * zoom}px`;
}

function showPressed({ action, inputs }) {
  actionButtons.forEach((button, index) => (button.ariaPressed = index === action));
  padButtons.forEach((button) => (button.ariaPressed = inputs.includes(button.dataset.direction)));
}

function showState(notice) {
  $("#notice").textContent = notice;
  $("#notice").hidden = !notice;
  $("#pause span").textContent = playing ? "Pause" : "Play";
}

function pause(notice = "Paused") {
  playing = null;
  showState(notice);
}

async function play() {
  if (playing || !game) return;
  const token = (playing = {});
  const current = game;
  showState("");
  const period = 1000 / model.fps;
  let due = performance.now();
  let meter = { since: due, frames: 0 };
  try {
    while (playing === token) {
      const pressed = controls.take();
      showPressed(pressed);
      const frame = await current.step(pressed.action);
      if (current === game) draw(frame);
      // Each deadline follows the last, so that small delays do not add up. After a stall, start afresh.
      due = Math.max(due + period, performance.now() - period);
      await sleep(due - performance.now());
      const seconds = (performance.now() - meter.since) / 1000;
      meter.frames += 1;
      if (seconds >= 1) {
        $("#rate").textContent = `${Math.round(meter.frames / seconds)} fps`;
        meter = { since: performance.now(), frames: 0 };
      }
    }
  } catch (error) {
    pause(error.message);
  }
}

function togglePause() {
  if (playing) pause();
  else play();
}

async function restart() {
  const wasPlaying = playing;
  pause("");
  game = null;
  const wanted = ++seed;
  try {
    const started = await startGame(wanted);
    if (wanted !== seed) return;
    game = started;
    draw(game.firstFrame);
    if (wasPlaying) play();
    else pause("Press an arrow to play");
  } catch (error) {
    pause(error.message);
  }
}

async function saveVideo() {
  if (!game || $("#save").disabled) return;
  pause("Saving…");
  $("#save").disabled = true;
  try {
    const href = URL.createObjectURL(await game.video());
    Object.assign(document.createElement("a"), { href, download: `${model.title}.mp4` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    pause("Saved to your downloads");
  } catch (error) {
    pause(error.message);
  }
  $("#save").disabled = false;
}

document.title = `${model.title} · Mutoscope`;
$("#title").textContent = model.title;
$("#actions").append(...actionButtons);
padButtons.forEach((button) => controls.attach(button, button.dataset.direction));
$("#pause").addEventListener("click", togglePause);
$("#restart").addEventListener("click", restart);
$("#save").addEventListener("click", saveVideo);
screen.addEventListener("click", togglePause);
addEventListener("keydown", (event) => {
  const command = { " ": togglePause, p: togglePause, r: restart, v: saveVideo }[event.key.toLowerCase()];
  if (!command || isShortcut(event)) return;
  event.preventDefault(); // or Space would also press the button that has the focus
  if (!event.repeat) command();
});
document.addEventListener("visibilitychange", () => document.hidden && playing && pause());
new ResizeObserver(fitScreen).observe($("#stage"));
await restart();
