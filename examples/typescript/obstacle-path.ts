// Places the centre of the next gap. It makes the same moves as
// cases/obstacle-fairness/obstacle_path.py, to the last bit.

export interface Arena {
  readonly low: number;
  readonly high: number;
  readonly step: number;
}

const SEVERE = 0.78;
const FOLLOW_ON = 0.55;

export function nextCenter(
  previousPrevious: number | null,
  previous: number,
  random: () => number,
  { low, high, step }: Arena,
): number {
  let direction = random() < 0.5 ? -1 : 1;
  if (previous <= low + 1) direction = 1;
  else if (previous >= high - 1) direction = -1;

  // A player who has just climbed or dived hard cannot do it again at once.
  const lastMove = previousPrevious === null ? 0 : previous - previousPrevious;
  const isFollowingOn = lastMove * direction > SEVERE * step;
  const reach = isFollowingOn ? FOLLOW_ON * step : step;

  const center = previous + direction * random() * reach;
  return Math.max(low, Math.min(center, high));
}
