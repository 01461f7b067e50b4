// The road from above. Its tiles lie along the survey's own axes, so each is turned into place.
const MAX_SHRINKING = 5;

async function decoded(type, base64) {
  const image = element("img", {src: `data:image/${type};base64,${base64}`});
  await image.decode();
  return image;
}

const tilePicture = remembering(500, async (_, jpeg, mask) => {
  const picture = await decoded("jpeg", jpeg);
  if (!mask) return picture;
  const context = element("canvas", {width: picture.width, height: picture.height}).getContext("2d");
  context.drawImage(picture, 0, 0);
  context.globalCompositeOperation = "destination-in";
  context.drawImage(await decoded("png", mask), 0, 0);
  return context.canvas;
});

const MOSAIC = DATA.mosaic.map(level => level.map(([name, left, top, columns, rows, corners]) =>
  ({name, left, top, columns, rows, corners, box: boxAround(corners)})));

const Mosaic = L.GridLayer.extend({
  createTile(coords, done) {
    const side = Math.round(256 * Math.min(devicePixelRatio, 2));
    const canvas = element("canvas", {width: side, height: side});
    const cells = metresPerPixel(coords.z) / DATA.cellM / MAX_SHRINKING;
    const level = Math.max(0, Math.ceil(Math.log(cells) / Math.log(DATA.packTiles)));
    const origin = L.point(coords.x, coords.y).multiplyBy(256), map = this._map;
    const box = toBox(L.latLngBounds([origin, origin.add([256, 256])].map(p => map.unproject(p, coords.z))));
    const onCanvas = place => map.project(place, coords.z).subtract(origin).multiplyBy(side / 256);
    const parts = (MOSAIC[level] ?? []).filter(part => overlap(part.box, box));
    Promise.all(parts.map(part => drawPart(canvas, part, toLatLngs(part.corners).map(onCanvas))))
      .finally(() => done(null, canvas));
    return canvas;
  },
});

async function drawPart(canvas, part, [a, b, c, d]) {
  const between = (from, to, share) => from.add(to.subtract(from).multiplyBy(share));
  const at = (u, v) => between(between(a, b, u / part.columns), between(c, d, u / part.columns), v / part.rows);
  const context = canvas.getContext("2d"), whole = L.bounds([0, 0], [canvas.width, canvas.height]);
  context.imageSmoothingQuality = "high";
  await Promise.all((await loadPack(part.name) ?? []).map(async ([column, row, jpeg, mask]) => {
    const u = column - part.left, v = row - part.top;
    const corners = [at(u, v), at(u + 1, v), at(u, v + 1), at(u + 1, v + 1)];
    if (u < 0 || v < 0 || u >= part.columns || v >= part.rows || !L.bounds(corners).intersects(whole)) return;
    const picture = await tilePicture(`${part.name} ${column} ${row}`, jpeg, mask);
    const [start, across, down] = [corners[0], corners[1].subtract(corners[0]), corners[2].subtract(corners[0])];
    const rim = 0.6 / Math.hypot(across.x, across.y);  // It closes the seams between tiles.
    context.setTransform(across.x, across.y, down.x, down.y, start.x, start.y);
    context.drawImage(picture, -rim, -rim, 1 + 2 * rim, 1 + 2 * rim);
  }));
}
