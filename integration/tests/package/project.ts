// Users' projects, in a temporary folder outside the checkout.
import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { execa } from 'execa'

export const checkout = fileURLToPath(new URL('../../..', import.meta.url))

/** A program that the checkout has installed. */
export const tool = (name: string) => join(checkout, 'node_modules/.bin', name)

// `npm test` describes the checkout in npm_* variables, which would steer npm in another project.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_PATH|VITEST)/.test(name),
  ),
)

export class Folder {
  readonly path: string

  constructor(path: string) {
    this.path = path
  }

  /** Resolves with what the program printed, and rejects with that if it fails. */
  run(program: string, ...args: string[]): Promise<{ stdout: string; stderr: string }> {
    return execa(program, args, { cwd: this.path, env: { ...env, NO_COLOR: '1' }, extendEnv: false })
  }

  /** Copies a file or folder of the checkout. */
  copy(from: string, to = basename(from)): Promise<void> {
    return cp(join(checkout, from), join(this.path, to), { recursive: true })
  }
}

/** The work tree as a git repository and as a tarball, made without touching the checkout's own `dist`. */
export class Release {
  readonly #root: string

  private constructor(root: string) {
    this.#root = root
  }

  static async make(): Promise<Release> {
    const root = await mkdtemp(join(tmpdir(), 'jms-selector-package-'))
    const source = new Folder(join(root, 'source'))
    const filter = (path: string) => !['.git', 'node_modules', 'dist'].includes(basename(path))
    await cp(checkout, source.path, { recursive: true, filter })
    await source.run('git', 'init', '--quiet')
    await source.run('git', 'add', '.')
    const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false']
    await source.run('git', ...author, 'commit', '--quiet', '--no-verify', '--message', 'Release')

    await symlink(join(checkout, 'node_modules'), join(source.path, 'node_modules'), 'junction')
    const { stdout } = await source.run('npm', 'pack', '--pack-destination', root)
    await cp(join(root, stdout.split('\n').at(-1) as string), join(root, 'package.tgz'))
    return new Release(root)
  }

  get tarball(): string {
    return join(this.#root, 'package.tgz')
  }

  get gitUrl(): string {
    return `git+${pathToFileURL(join(this.#root, 'source'))}`
  }

  /** A new project with the package installed from `source`, and `others` at the versions that the checkout has. */
  async install(source: string, others: string[] = []): Promise<Folder> {
    const project = new Folder(await mkdtemp(join(this.#root, 'project-')))
    await writeFile(join(project.path, 'package.json'), JSON.stringify({ private: true, type: 'module' }))
    const pinned = await Promise.all(others.map(async (name) => `${name}@${await versionOf(name)}`))
    await project.run('npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source, ...pinned)
    return project
  }

  remove(): Promise<void> {
    return rm(this.#root, { recursive: true })
  }
}

async function versionOf(name: string): Promise<string> {
  return JSON.parse(await readFile(join(checkout, 'node_modules', name, 'package.json'), 'utf8')).version
}
