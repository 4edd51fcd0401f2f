// Places hurdles along a track. Lengths are in pixels.

function* hurdles(random, params, leastTicksBetween) {
  let x = 800;
  while (true) {
    const height = random() < 0.5 ? 20 : 35;
    const gap = params.speed * Math.floor(leastTicksBetween + 20 * random());
    yield { x, height, gap };
    x += gap;
  }
}

export const obstacles = (random, params) => hurdles(random, params, 19);

/** A known-bad twin. Its hurdles can be too far apart for one jump, and too close for two. */
export const crowded = (random, params) => hurdles(random, params, 12);
