// What another threshold would give. `counts` has the entities, or the links, at each hundredth from 0.01.

const PAIRS_SHOWN = 5;
// An update goes on with the rounds, and so joins groups that this run never compared. On public corpora, its change
// mostly lay between these multiples of the page's, each widened by a share of the run's own count.
const LEAST = [0.8, -0.01],
  MOST = { lower: [1.4, 0.04], higher: [1.1, 0.04] };

// A pair that the run decided against its probability, as a constraint may make it, does not follow the threshold.
const examples = once(() =>
  heldPairs(data.threshold.examples).filter(
    ([one, other, probability]) => (one.entity === other.entity) === probability > data.threshold.own,
  ),
);
const things = (count) => (data.links ? counted(count, "link") : counted(count, "entity", "entities"));

function thresholdView() {
  const { own, counts, has_misses, entities_given } = data.threshold,
    least = has_misses ? 1 : Math.min(Math.ceil(100 * own), 99);
  const slider = el("input", { id: "slider", type: "range", min: least, max: 99, ariaLabel: "Threshold" }),
    summary = el(".outcome", { role: "status" }),
    pairs = el(".grid");
  const chart = el(
    ".steps-chart",
    counts.map((count, at) =>
      el(
        ".step",
        { title: `${(at + 1) / 100}: ${things(count)}`, hidden: at + 1 < least },
        sized(el(".fill"), { height: heightOf(count) }),
      ),
    ),
  );
  function show(step) {
    slider.value = step;
    slider.ariaValueText = slider.value / 100;
    for (const [at, bar] of [...chart.children].entries())
      bar.classList.toggle("chosen", at + 1 === slider.valueAsNumber);
    redraw(summary, outcomeAt(slider.value / 100, counts[slider.value - 1]));
    redraw(pairs, pairsAround(slider.value / 100));
  }
  slider.oninput = () => show(slider.value);
  slider.onchange = () => remember("threshold", slider.value);
  show(place.threshold ?? Math.round(100 * own));
  const range = `${things(counts[least - 1])} at ${(least / 100).toFixed(2)}, to ${number(counts.at(-1))} at 0.99`;
  return el(
    ".stack",
    entities_given
      ? el(
          "p.notice",
          "This run was cut to a given number of entities. A threshold takes the place of that, so the counts here are a rough guide.",
        )
      : !has_misses &&
          el("p.notice", "This run is from a release that kept no near misses, so only higher thresholds are shown."),
    card(
      "Threshold",
      `The run joins what is one entity with a probability above ${own}. The bars go from about ${range}.`,
      chart,
      slider,
      summary,
    ),
    pairs,
  );
}

// The bars show the differences, and so do not start from zero.
function heightOf(count) {
  const least = Math.min(...data.threshold.counts),
    most = Math.max(...data.threshold.counts);
  return 0.1 + (most > least ? (0.9 * (count - least)) / (most - least) : 0);
}

function outcomeAt(threshold, count) {
  const now = data.links ? data.links.counts.links : data.overview.entities,
    change = count - now;
  if (threshold === data.threshold.own)
    return [
      el("h1", `At ${threshold}: ${things(now)}`),
      el("p.note", "That is this run. Move the slider to try another."),
    ];
  const isLower = threshold < data.threshold.own,
    isExact = data.threshold.exact_above && !isLower,
    direction = isLower === Boolean(data.links) ? 1 : -1;
  const [least, most] = [LEAST, isLower ? MOST.lower : MOST.higher]
    .map(([times, share]) => Math.round(now + times * change + direction * Math.sign(share) * (1 + Math.abs(share) * now)))
    .map((end) => (data.links ? Math.max(end, 0) : Math.min(Math.max(end, 1), data.overview.mentions)))
    .sort((a, b) => a - b);
  return [
    el("h1", `At ${threshold}: ${isExact ? "" : "about "}${things(count)}`),
    el(
      "p.note",
      `This run has ${number(now)}. `,
      isExact
        ? "The update keeps exactly the links whose confidence is above the threshold."
        : `Expect between ${number(least)} and ${number(most)}, since the update samples again what hangs on the threshold.`,
      intent.steps.size > 0 && " It leaves out your corrections, which you can give to the same command.",
    ),
    command(`--threshold ${threshold}`),
  ];
}

function pairsAround(threshold) {
  const above = examples()
      .filter(([, , probability]) => probability > threshold)
      .reverse(),
    below = examples().slice(above.length);
  const listing = (title, note, found) =>
    card(title, note, linkList(title, found.slice(0, PAIRS_SHOWN), probabilityPill));
  return [
    listing("Just above", "Pairs whose probability in this run is above the threshold, the nearest first.", above),
    listing("Just below", "Pairs whose probability in this run is not above it, the nearest first.", below),
  ];
}

const probabilityPill = (probability) => el("span.pill.plain", { title: "Probability" }, probability.toFixed(3));
