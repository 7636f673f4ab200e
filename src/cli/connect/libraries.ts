import { createRequire } from 'node:module'
import { join } from 'node:path'
import { Failure } from '../exit.ts'

interface Libraries {
  '@stomp/stompjs': typeof import('@stomp/stompjs')
  rhea: typeof import('rhea')
  amqplib: typeof import('amqplib')
}

/** The project's own copy comes first, since that is the one its consumers run. */
function locate(name: keyof Libraries, cwd: string): string | undefined {
  for (const base of [join(cwd, 'package.json'), import.meta.url]) {
    try {
      return createRequire(base).resolve(name)
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND') throw error
    }
  }
  return undefined
}

export const isInstalled = (name: keyof Libraries, cwd: string): boolean => locate(name, cwd) !== undefined

export function load<Name extends keyof Libraries>(name: Name, cwd: string): Libraries[Name] {
  const path = locate(name, cwd)
  if (path) return createRequire(path)(path)
  throw new Failure(
    'noClient',
    `this URL needs the client library ${name}, which is not installed: npm install ${name}`,
  )
}
