// A runner who can jump. `x` is the distance run, and `height` is above the track.

const JUMP = 10;
const HURDLE_WIDTH = 20;

export const start = () => ({ x: 0, height: 0, rise: 0 });

export function step(runner, input, course, params) {
  const rise = input === "jump" && runner.height === 0 ? JUMP : runner.rise;
  const height = Math.max(0, runner.height + rise);
  const next = { x: runner.x + params.speed, height, rise: height > 0 ? rise - 1 : 0 };
  const hurdle = course[cleared(next, course)];
  const hasHit = hurdle && next.x >= hurdle.x && height < hurdle.height;
  return hasHit ? null : next;
}

export const cleared = (runner, course) =>
  course.filter((hurdle) => hurdle.x + HURDLE_WIDTH < runner.x).length;

export const seen = (runner, course, params) =>
  course.filter((hurdle) => hurdle.x < runner.x + params.width).length;
