/** `crypto.randomUUID` is missing from pages that are not served over HTTPS. */
export const randomId = (): string =>
  [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join('')
