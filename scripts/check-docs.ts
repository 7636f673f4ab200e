// Type-checks each ```ts block of README.md and docs/*.md as a module of its own, and reports by the page's own lines.
import { readdirSync, readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import ts from 'typescript'

const pages = ['.', 'docs'].flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => resolve(folder, name)),
)

const blocks = new Map<string, string>()
for (const page of pages) {
  const text = readFileSync(page, 'utf8')
  for (const { 1: code, index } of text.matchAll(/^ *```(?:ts|typescript)\b.*(\r?\n[\s\S]*?)^ *```/gm)) {
    const lineBreaks = text.slice(0, index).replace(/[^\n]/g, '')
    blocks.set(`${page}#${index}.ts`, lineBreaks + code)
  }
}

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile)
const options = ts.parseJsonConfigFileContent(config, ts.sys, resolve()).options
const host = ts.createCompilerHost(options)
host.readFile = (file) => blocks.get(resolve(file)) ?? ts.sys.readFile(file)
const program = ts.createProgram([...blocks.keys()], options, host)

const problems = [...blocks.keys()].flatMap((block) => {
  const file = program.getSourceFile(block)
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]
})
process.stdout.write(ts.formatDiagnostics(problems, host).replace(/\.md#\d+\.ts/g, '.md'))
console.log(`Checked ${blocks.size} blocks in ${pages.length} pages: ${problems.length} errors.`)
if (problems.length > 0 || blocks.size === 0) process.exitCode = 1
