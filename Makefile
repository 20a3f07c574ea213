# Every target installs what it needs into a cache: $TRIMTAB_CACHE, or ~/.cache/trimtab.

# The image's name, if not localhost/trimtab:VERSION.
IMAGE ?=
# For the soak: where its random choices start, and how many it makes.
SEED ?= 1
STEPS ?= 12

.PHONY: help demo test soak lint fmt crds image sandbox sandbox-down

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/  make \1\t\2/p' Makefile | expand -t 22

demo: ## Form, reshard and scale a real Valkey cluster under live writes
	@tests/run demo

test: ## Run every test; with ONLY=text, those whose name has it
	@tests/run test $(ONLY)

soak: ## Mix random edits and faults, and check that no confirmed key is lost
	@TRIMTAB_SOAK_SEED=$(SEED) TRIMTAB_SOAK_STEPS=$(STEPS) tests/run test soak:: --nocapture

lint: ## Check formatting, clippy, shell scripts and the chart
	@tools/lint

fmt: ## Format the Rust code
	@tools/cargo fmt --all

crds: ## Generate the chart's CRDs from the Rust types
	@tools/crds

image: ## Build the operator's image as dist/trimtab.tar, without Docker
	@tools/image dist/trimtab.tar $(IMAGE)

sandbox: ## Start a local cluster with the chart installed, or update the one that runs
	@tests/sandbox/up

sandbox-down: ## Stop it and remove its data
	@tests/sandbox/down
