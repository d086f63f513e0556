BIN := $(CURDIR)/bin
VERSION ?= $(shell .ci/package/version)
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
CENTRIFUGO := github.com/centrifugal/centrifugo/v6@v6.9.1

# $(call need,PROGRAM,DEBIAN PACKAGES,HOMEBREW FORMULA) installs a program if it is missing.
need = @command -v $(1) >/dev/null || .ci/install "$(2)" "$(3)"

.PHONY: build test test-tools lint bench chaos redis dist test-dist

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-X main.version=$(VERSION)" -o $(BIN)/firehose ./cmd/firehose

redis:
	$(call need,redis-server,redis-server,redis)

test: redis
	go test -race ./...

# What the tests of real clients and of the console need. Without it they skip.
test-tools: redis
	@/usr/bin/python3 -c 'import tweepy' 2>/dev/null || .ci/install python3-tweepy ""
	$(call need,chromium,chromium,)
	$(call need,curl,curl,curl)
	$(call need,npm,nodejs npm,node)
	cd cmd/firehose/testdata/clients && npm ci --ignore-scripts --no-audit --no-fund

lint:
	go build ./...
	go vet ./...
	go run $(GOLANGCI_LINT) run --config .ci/golangci.yml

# CHAOS holds flags for firehose-chaos, such as CHAOS="--faults node-kill".
chaos: redis
	@command -v nginx >/dev/null || test -x /usr/sbin/nginx || .ci/install nginx-light nginx
	PATH="$$PATH:/usr/sbin" go run ./cmd/firehose-chaos $(CHAOS)

# BENCH holds flags for firehose-bench, such as BENCH="--workloads ingest --rounds 1".
bench: build redis
	@test -e /usr/lib/nginx/modules/ngx_nchan_module.so || .ci/install "nginx-light libnginx-mod-nchan" ""
	@test -x $(BIN)/centrifugo || GOBIN=$(BIN) go install $(CENTRIFUGO)
	PATH="$(BIN):$$PATH:/usr/sbin" go run ./cmd/firehose-bench $(BENCH)

dist:
	$(call need,dpkg-deb,dpkg,dpkg)
	.ci/package/dist $(VERSION) $(TARGETS)

# Builds this machine's packages alone, and has each serve a stream.
test-dist: TARGETS = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
test-dist: dist redis
	tar -C dist -xzf dist/*.tar.gz
	.ci/package/smoke "$(CURDIR)"/dist/*/firehose
	for deb in dist/*.deb; do \
	  [ ! -e $$deb ] || { dpkg-deb -x $$deb dist/deb && .ci/package/smoke "$(CURDIR)/dist/deb/usr/bin/firehose"; }; \
	done
