/** Returns the date some months after `date`. Both are YYYY-MM-DD. */
export function addMonths(date, months) {
  const [year, month, day] = date.split("-").map(Number);
  const later = new Date(Date.UTC(year, month - 1 + months, day));
  return later.toISOString().slice(0, 10);
}
