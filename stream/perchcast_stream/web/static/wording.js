// Numbers, times and topics in words. Times are in UTC, as in the API.

const dates = (parts) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...parts });
const DAY = { day: "numeric", month: "short" };
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const MOMENT = dates({ ...DAY, year: "numeric", ...CLOCK });
const DATE = dates({ ...DAY, year: "numeric" });
const MONTH = dates({ month: "short", year: "numeric" });
const YEAR = dates({ year: "numeric" });
const PERIODS = { minute: MOMENT, hour: MOMENT, day: DATE, week: DATE, month: MONTH, year: YEAR };
const TICKS = { ...PERIODS, minute: dates(CLOCK), hour: dates({ ...DAY, ...CLOCK }), day: dates(DAY) };

export const moment = (time) => MOMENT.format(new Date(time));

export const period = (time, step) => (step === "week" ? "Week of " : "") + PERIODS[step].format(new Date(time));

export const tick = (time, step) => TICKS[step].format(new Date(time));

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const topicName = (topic, label) => (topic === null ? "not yet clustered" : (label ?? `topic ${topic}`));

/** A place in a recording, such as 4:07 or 1:02:30. */
export function position(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

/** A length of time in its two largest units, such as "2 h 5 min". */
export function duration(seconds) {
  const inHours = Math.round(seconds) >= 3600;
  const total = Math.round(inHours ? seconds / 60 : seconds);
  const [large, small] = inHours ? ["h", "min"] : ["min", "s"];
  const whole = Math.floor(total / 60);
  const parts = [whole && `${whole.toLocaleString("en")} ${large}`, total % 60 && `${total % 60} ${small}`];
  return parts.filter(Boolean).join(" ") || "0";
}
