import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Runs } from './runs.ts'

test('holds what a Set would, in as few runs as can be', () => {
  const change = fc.record({ adds: fc.boolean(), first: fc.nat(40), more: fc.nat(6) })
  const property = fc.property(fc.array(change, { maxLength: 40 }), (changes) => {
    const runs = new Runs()
    const model = new Set()
    for (const { adds, first, more } of changes) {
      runs[adds ? 'add' : 'delete'](first, first + more)
      for (let id = first; id <= first + more; id++) model[adds ? 'add' : 'delete'](id)
      const members = [...model].sort((a, b) => a - b)
      const found = { firsts: [], lasts: [] }
      runs.eachRun((first, last) => {
        found.firsts.push(first)
        found.lasts.push(last)
      })
      expect({ ...found, size: runs.size, lowest: runs.lowest, highest: runs.highest }).toEqual({
        firsts: members.filter((id) => !model.has(id - 1)),
        lasts: members.filter((id) => !model.has(id + 1)),
        size: model.size,
        lowest: Math.min(...members),
        highest: Math.max(...members),
      })
    }
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
