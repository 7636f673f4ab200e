import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, chromium } from 'playwright-core'
import { build, createLogger, preview } from 'vite'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { Release } from '../package/project.ts'
import { collector, describeBroker, useBroker } from '../support/index.ts'

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find(existsSync)

const strict = "default-src 'none'; script-src 'self'; connect-src ws://127.0.0.1:*; require-trusted-types-for 'script'"

describeBroker('artemis', () => {
  const isSkipped = !executablePath && !process.env.CI
  if (isSkipped) console.warn('Skipping the browser tests. They need chromium on the PATH.')

  describe.skipIf(isSkipped)('stompjs in Chromium, bundled by Vite from the tarball', () => {
    const warnings: string[] = []
    let release: Release
    let browser: Browser
    let root: string

    beforeAll(async () => {
      if (!executablePath) throw new Error('There is no chromium on the PATH')
      release = await Release.make()
      const project = await release.install(release.tarball, ['@stomp/stompjs'])
      await project.copy('integration/tests/ecosystem/page', '.')
      root = project.path
      await build({ root, customLogger: { ...createLogger('error'), warn: (text) => warnings.push(text) } })
      browser = await chromium.launch({ executablePath, args: ['--disable-quic'] })
    })
    afterAll(async () => {
      await browser?.close()
      await release?.remove()
    })

    test('Vite has nothing to warn of', () => expect(warnings).toEqual([]))

    test.each([
      { title: 'with no Content-Security-Policy', policy: undefined, codegen: true, violations: 0 },
      { title: 'under a strict one, which refuses generated code once', policy: strict, codegen: true, violations: 1 },
      {
        title: 'under a strict one, with no violation given codegen: false',
        policy: strict,
        codegen: false,
        violations: 0,
      },
    ])('filters in the broker and in the page $title', async ({ policy, codegen, violations }) => {
      const live = useBroker('artemis')
      const topic = await live.topic()
      const headers = policy ? { 'Content-Security-Policy': policy } : {}
      const server = await preview({ root, logLevel: 'error', preview: { host: '127.0.0.1', port: 0, headers } })
      onTestFinished(() => server.close())
      const page = await browser.newPage()
      onTestFinished(() => page.close())
      const errors: Error[] = []
      const logged = collector<string>()
      page.on('pageerror', (error) => errors.push(error))
      page.on('console', (message) => message.type() === 'warning' && logged.add(message.text()))
      const list = (id) => page.locator(`#${id} li`).allTextContents()
      const shown = (id) => expect.poll(() => list(id), { timeout: 30_000 })

      const { stompUrl: brokerURL, username: login, password: passcode } = live.details
      const query = new URLSearchParams({ brokerURL, login, passcode, topic: topic.name, codegen: `${codegen}` })
      await page.goto(`${server.resolvedUrls.local[0]}?${query}`)
      await shown('plans').toEqual(['broker', 'client'])
      const orders = [100.5, 20, 999, 2500, 100].map((orderCost) => ({
        body: `${orderCost}`,
        properties: { orderCost },
      }))
      await live.publish('amqp10', topic, orders)

      await shown('broker').toEqual(['2500'])
      await shown('client').toEqual(['20', '100'])
      expect(await logged.count(1)).toEqual([expect.stringContaining("write 'north'")])
      expect(await list('violations')).toHaveLength(violations)
      expect(errors).toEqual([])
    })
  })
})
