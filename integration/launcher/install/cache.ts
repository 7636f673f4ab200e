import { existsSync, statSync } from 'node:fs'
import { mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'

const abandonedAfterMs = 24 * 60 * 60 * 1000

/**
 * The directory of `name` in the per-user cache, which `install` fills the first time.
 *
 * Each attempt gets a directory of its own, and a link named `name` appears only when one is
 * complete. So installs may overlap or be killed, and nothing is moved, which conda would not survive.
 */
export async function cached(name: string, install: (directory: string) => Promise<void>): Promise<string> {
  // Not a static import, for the CommonJS build's sake.
  const { default: envPaths } = await import('env-paths')
  const root = process.env.JMS_SELECTOR_CACHE || envPaths('jms-selector', { suffix: '' }).cache
  const link = resolve(root, name)
  if (existsSync(link)) return link

  await mkdir(root, { recursive: true })
  await removeAbandoned(link)
  const attempt = await mkdtemp(`${link}.attempt-`)
  try {
    await install(attempt)
    await symlink(basename(attempt), link)
  } catch (error) {
    await rm(attempt, { recursive: true, force: true })
    // Another process may have finished first.
    if (!existsSync(link)) throw error
  }
  return link
}

/** Clears away what killed installs left, and a link whose directory has been deleted. */
async function removeAbandoned(link: string): Promise<void> {
  const root = dirname(link)
  for (const entry of await readdir(root)) {
    const path = join(root, entry)
    if (path === link && !existsSync(link)) await rm(link, { force: true })
    const age = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now())
    if (path.startsWith(`${link}.attempt-`) && age > abandonedAfterMs) await rm(path, { recursive: true, force: true })
  }
}
