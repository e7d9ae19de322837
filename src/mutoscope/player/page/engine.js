// The model, as the local server runs it. The rest of the page knows only this interface.

async function ask(method, path) {
  const response = await fetch(path, { method }).catch(() => {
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

// Frames are RGB bytes, row by row.
export async function startGame(seed) {
  const { name } = await (await ask("POST", `games/${seed}`)).json();
  return {
    firstFrame: await pixels("GET", `games/${name}/frame`),
    step: (action) => pixels("POST", `games/${name}/step/${action}`),
    video: async () => (await ask("GET", `games/${name}/video`)).blob(),
  };
}
