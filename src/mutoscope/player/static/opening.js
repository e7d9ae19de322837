// The player's own picture, or a moment of their video, as frames to start from. The file stays in the page.

const dialog = document.querySelector("#moment");
const video = dialog.querySelector("video");

const once = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));

// The model's `context` of RGB frames, or null if the player thinks better of it.
export async function clipFrom(file, model) {
  const picture = await createImageBitmap(file).catch(() => null);
  if (picture) return joined(Array(model.context).fill(framed(picture, picture.width, picture.height, model)));
  video.src = URL.createObjectURL(file);
  try {
    await Promise.race([once(video, "loadeddata"), once(video, "error")]);
    if (video.error || !video.videoWidth) throw new Error(`This browser cannot open ${file.name}.`);
    dialog.returnValue = "";
    dialog.showModal();
    await once(dialog, "close");
    return dialog.returnValue ? await moment(model) : null;
  } finally {
    video.pause();
    URL.revokeObjectURL(video.src);
  }
}

async function moment(model) {
  video.pause();
  const [frames, last] = [[], video.currentTime];
  for (let age = model.context - 1; age >= 0; age--) {
    video.currentTime = Math.max(last - age / model.fps, 0);
    await once(video, "seeked");
    frames.push(framed(await createImageBitmap(video), video.videoWidth, video.videoHeight, model));
  }
  return joined(frames);
}

// As in training: the run's crop, or else the whole picture, with bars if its shape is another.
function framed(picture, width, height, model) {
  const wider = width / height / (model.aspect ?? width / height);
  const [across, down] = Math.abs(wider - 1) < 0.05 ? [1, 1] : [Math.max(1 / wider, 1), Math.max(wider, 1)];
  const seen = model.crop ?? [(width * (1 - across)) / 2, (height * (1 - down)) / 2, width * across, height * down];
  if (model.crop && (seen[0] + seen[2] > width || seen[1] + seen[3] > height)) {
    throw new Error(`The model's crop, ${seen}, does not fit in a ${width}×${height} picture.`);
  }
  const canvas = new OffscreenCanvas(model.width, model.height).getContext("2d", { alpha: false });
  canvas.imageSmoothingQuality = "high";
  canvas.drawImage(picture, ...seen, 0, 0, model.width, model.height);
  return canvas.getImageData(0, 0, model.width, model.height).data.filter((_, index) => index % 4 < 3);
}

function joined(frames) {
  const clip = new Uint8Array(frames.length * frames[0].length);
  frames.forEach((frame, index) => clip.set(frame, index * frame.length));
  return clip;
}
