// The bag of bag.py, in JavaScript. `Math.random` draws from the contract's seed.

const KINDS = "IJLOSTZ";

function* deal(placeToSwapWith) {
  while (true) {
    const bag = [...KINDS];
    for (let place = bag.length - 1; place > 0; place--) {
      const other = placeToSwapWith(place);
      [bag[place], bag[other]] = [bag[other], bag[place]];
    }
    for (const kind of bag) yield { kind };
  }
}

export const pieces = () => deal((place) => Math.floor(Math.random() * (place + 1)));

/** A known-bad twin. Its shuffle stops one short, so no piece ever stays where it was. */
export const biased = () => deal((place) => Math.floor(Math.random() * place));
