// Reads what encoding.py wrote.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { colours } = data;
const NO_VALUE = 255, ZERO = 254, STEPS = 253; // how a cell's byte is read

const range = (count) => Array.from({ length: count }, (_, at) => at);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const placesOf = (items) => new Map(items.map((item, at) => [item, at]));

function mean(values) {
  const known = values.filter(Number.isFinite);
  return known.reduce((sum, value) => sum + value, 0) / known.length;
}

function quantile(values, share) {
  const known = Float64Array.from(values.filter(Number.isFinite)).sort();
  return known[Math.round(share * (known.length - 1))] ?? 0;
}

// At most `most` of the items, evenly spaced.
function evenly(items, most) {
  if (items.length <= most) return items;
  return range(most).map((at) => items[Math.round((at * (items.length - 1)) / (most - 1))]);
}

function bytesOf(text) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

// A set is a list of positions, or a bit for each position.
function membersOf(set) {
  if (Array.isArray(set)) return set;
  const bytes = bytesOf(set);
  return range(8 * bytes.length).filter((at) => (bytes[at >> 3] >> (at & 7)) & 1);
}

// `at` gives a cell's difference from its row's centre; `text`, a number as far as it is known.
function cellsOf(encoded) {
  const levels = bytesOf(encoded.levels), scales = new Float32Array(bytesOf(encoded.scales).buffer);
  const width = levels.length / (scales.length / 3);
  return {
    at(row, column) {
      const level = levels[row * width + column];
      if (level === NO_VALUE) return NaN;
      return level === ZERO ? -Infinity : scales[3 * row] + level * scales[3 * row + 1];
    },
    centre: (row) => scales[3 * row + 2],
    text(row, value) {
      const digits = Math.floor(-Math.log10(scales[3 * row + 1] || 0.01));
      return value.toFixed(clamp(digits, 0, 6)).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
    },
  };
}
