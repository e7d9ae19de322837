// The model, as an exported file runs it by itself. It stands in for engine.js, and saves no video.

async function part(name) {
  const { textContent } = document.getElementById(`part-${name}`);
  const { body } = await fetch(`data:;base64,${textContent}`);
  return new Response(body.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

const names = ["description", "runtime", "runtime-binary", "step", "start", "starts", "noise"];
const [description, script, wasmBinary, stepFile, startFile, starts, noises] = await Promise.all(names.map(part));
const model = JSON.parse(new TextDecoder().decode(description));
const ort = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
Object.assign(ort.env.wasm, { wasmBinary, numThreads: 1 });
const stepper = await ort.InferenceSession.create(stepFile);
const starter = await ort.InferenceSession.create(startFile);

const frameBytes = 3 * model.width * model.height;
const clipBytes = model.context * frameBytes;
const startCount = starts.byteLength / clipBytes;
const noiseCount = noises.byteLength / 4 / startCount;

export async function describeModel() {
  return model;
}

export async function startGame(seed, clip) {
  clip ??= new Uint8Array(starts, (seed % startCount) * clipBytes, clipBytes);
  const noise = seed < startCount ? new Float32Array(noises, 4 * seed * noiseCount, noiseCount) : [];
  const frames = new ort.Tensor(clip, [model.context, model.height, model.width, 3]);
  let now = { ...(await starter.run({ frames })), frame: clip.slice(-frameBytes), time: 0 };
  const marks = [];
  return {
    firstFrame: now.frame,
    async step(chosen, mark) {
      if (mark && marks.push(now) > model.marks) marks.shift();
      const { frame, next_state } = await stepper.run({
        action: new ort.Tensor(Float32Array.from(model.actions, (_, action) => action === chosen)),
        noise: new ort.Tensor(Float32Array.of(noise[now.time] ?? Math.floor(Math.random() * 2 ** 24) / 2 ** 24)),
        state: now.state,
      });
      now = { state: next_state, frame: frame.data, time: now.time + 1 };
      return now.frame;
    },
    rewind: async () => (now = marks.pop()).frame,
  };
}
