// The model, as the local server runs it. The rest of the page knows only this interface.

async function ask(method, path, body) {
  const response = await fetch(path, { method, body }).catch(() => {
    throw new Error("The player has stopped. Run “mutoscope play” again.");
  });
  if (!response.ok) throw new Error("This game has ended. Restart to play another.");
  return response;
}

async function pixels(method, path) {
  return new Uint8Array(await (await ask(method, path)).arrayBuffer());
}

export async function describeModel() {
  return (await ask("GET", "model")).json();
}

// Frames are RGB bytes, row by row. `clip` is the model's `context` of them, to start from.
// A step with `mark` keeps the moment before it, and `rewind` goes back to the latest one that is left.
export async function startGame(seed, clip) {
  const { name } = await (await ask("POST", `games/${seed}`, clip)).json();
  return {
    firstFrame: await pixels("GET", `games/${name}/frame`),
    step: (action, mark) => pixels("POST", `games/${name}/${mark ? "mark/" : ""}step/${action}`),
    rewind: () => pixels("POST", `games/${name}/rewind`),
    video: async () => (await ask("GET", `games/${name}/video`)).blob(),
  };
}
