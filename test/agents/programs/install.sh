#!/bin/sh
# Installs the coding agents that test/agents drives. They take about 1.5 GB.
set -eu
cd "$(dirname "$0")"
npm ci --ignore-scripts --no-audit --no-fund
cd dsh
CI=true ../node_modules/.bin/pnpm install --frozen-lockfile --ignore-scripts
