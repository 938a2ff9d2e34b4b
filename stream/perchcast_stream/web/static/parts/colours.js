// A topic's colour follows from its id, so it is the same in every view and on every day.

const FIRST = [
  "#4c8fd6", "#e8743b", "#35a585", "#9a72cf", "#e3b23c", "#d9628b",
  "#3d5a98", "#8bb749", "#a5683f", "#5bc0d0", "#b8403f", "#c5a6dc",
];
const GOLDEN_ANGLE = 137.508; // keeps the hues of nearby ids apart

export const [GREY, PALE] = ["#9aa3ab", "#cfd5da"];

export function colour(number) {
  if (number === null) return GREY;
  return FIRST[number] ?? `oklch(${0.56 + 0.1 * (number % 3)} 0.13 ${(number * GOLDEN_ANGLE) % 360})`;
}

export const sourceColour = (source, { sources }) => (sources.includes(source) ? colour(sources.indexOf(source)) : GREY);
