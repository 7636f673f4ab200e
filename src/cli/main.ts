#!/usr/bin/env node
import { Command } from 'commander'

await new Command('jms-selector')
  .description('Check JMS selectors, and try them on files and live brokers.')
  .parseAsync()
