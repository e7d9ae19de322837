// The page: it draws frames at the footage's rate, and shows what is pressed.

import { Controls, isElsewhere } from "./controls.js";
import { describeModel, startGame } from "./engine.js";
import { Keys } from "./keys.js";
import { clipFrom } from "./opening.js";

const READY = "Press an arrow to play";

const $ = (selector) => document.querySelector(selector);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const model = await describeModel();
const screen = Object.assign($("#screen"), { width: model.width, height: model.height });
const picture = new ImageData(model.width, model.height);
picture.data.fill(255);
const stepsBetweenMarks = Math.ceil(model.fps / 2);

let game = null;
let seed = -1;
let playing = null; // a token that the running loop keeps checking, or null while paused
let clip; // the player's own frames to start from, if any
let turn = Promise.resolve(); // a game takes one request at a time

const keys = new Keys();
const controls = new Controls(model, keys, play);
const padButtons = [...document.querySelectorAll("#pad button")];
const actionButtons = model.actions.map(makeActionButton);

function makeActionButton({ direction, movement: [x, y], share }, action) {
  const button = $("#action").content.firstElementChild.cloneNode(true);
  const speed = Math.hypot(x, y);
  button.querySelector(".name").textContent = speed ? `${direction}, ${speed.toFixed(1)} px` : direction;
  button.querySelector(".share").textContent = `${Math.round(100 * share)}%`;
  button.querySelector(".arrow").classList.toggle("still", !speed);
  button.style.setProperty("--angle", `${Math.atan2(y, x)}rad`);
  controls.attach(button, action);
  return button;
}

function showKeys() {
  actionButtons.forEach((button, action) => (button.querySelector("kbd").textContent = keys.nameOf(action)));
  padButtons.forEach((button) => (button.lastChild.textContent = keys.nameOf(button.dataset.direction)));
}

function changeKeys() {
  if (playing) pause();
  const directions = padButtons.filter((button) => !button.disabled).map((button) => button.dataset.direction);
  keys.edit([...directions, ...model.actions.keys()]).then(showKeys);
}

function inTurn(request) {
  const answer = turn.then(request);
  turn = answer.catch(() => {});
  return answer;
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
      const frame = await inTurn(() => {
        const mark = current.steps++ % stepsBetweenMarks === 0;
        if (mark) current.marks = Math.min(current.marks + 1, model.marks);
        return current.step(pressed.action, mark);
      });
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

async function rewind() {
  const current = game;
  if (!current) return;
  pause(READY);
  try {
    const frame = await inTurn(() => {
      if (!current.marks) return null;
      Object.assign(current, { marks: current.marks - 1, steps: 0 });
      return current.rewind();
    });
    if (frame && current === game) draw(frame);
  } catch (error) {
    pause(error.message);
  }
}

function chooseFile() {
  if (playing) pause();
  $("#file").click();
}

async function open(file) {
  if (!file) return;
  pause();
  try {
    const chosen = await clipFrom(file, model);
    if (!chosen) return;
    clip = chosen;
    await restart();
  } catch (error) {
    pause(error.message);
  }
}

async function restart() {
  const wasPlaying = playing;
  pause("");
  game = null;
  const wanted = ++seed;
  try {
    const started = await inTurn(() => startGame(wanted, clip));
    if (wanted !== seed) return;
    game = { ...started, steps: 0, marks: 0 };
    $("#save").hidden = !game.video;
    draw(game.firstFrame);
    if (wasPlaying) play();
    else pause(READY);
  } catch (error) {
    pause(error.message);
  }
}

async function saveVideo() {
  if (!game?.video || $("#save").disabled) return;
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
$("#rewind").addEventListener("click", rewind);
$("#remap").addEventListener("click", changeKeys);
$("#open").addEventListener("click", chooseFile);
$("#file").addEventListener("change", ({ target }) => open(target.files[0]).then(() => (target.value = "")));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (!isElsewhere(event)) open(event.dataTransfer.files[0]);
});
screen.addEventListener("click", togglePause);
addEventListener("keydown", (event) => {
  const commands = { " ": togglePause, p: togglePause, r: restart, v: saveVideo, o: chooseFile, backspace: rewind };
  const command = commands[event.key.toLowerCase()];
  if (!command || isElsewhere(event) || keys.inputOf(event.code) !== undefined) return;
  event.preventDefault(); // or Space would also press the button that has the focus
  if (!event.repeat || command === rewind) command();
});
document.addEventListener("visibilitychange", () => document.hidden && playing && pause());
showKeys();
new ResizeObserver(fitScreen).observe($("#stage"));
await restart();
