import { backlog } from './backlog.ts'
import { colorsOnQueue, colorsOnTopic } from './colors.ts'
import { orders } from './orders.ts'
import { shirts } from './shirts.ts'
import { systems } from './systems.ts'

export const scenarios = { shirts, orders, systems, colorsOnQueue, colorsOnTopic, backlog }
