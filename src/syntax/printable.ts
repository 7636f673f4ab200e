/** Characters that show as nothing, pass for a space or steer a terminal. */
export const INVISIBLE = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}]/gu

/** Makes a user's text safe and short enough to show: invisible characters are spelled out, and the rest is cut. */
export function printable(text: string, limit = 60): string {
  const shown = text.slice(0, limit).replace(INVISIBLE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`)
  return text.length > limit ? `${shown}…` : shown
}

/** A piece of a selector, with its line breaks and tabs as spaces. */
export function oneLine(text: string, limit = 60): string {
  return printable(text.slice(0, limit + 1).replace(/[\t\n\f\r]/g, ' '), limit)
}
