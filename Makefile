BIN := $(CURDIR)/bin
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
CENTRIFUGO := github.com/centrifugal/centrifugo/v6@v6.9.1

# $(call need,PROGRAM,DEBIAN PACKAGES,HOMEBREW FORMULA) installs a program if it is missing.
need = @command -v $(1) >/dev/null || .ci/install "$(2)" "$(3)"

.PHONY: build test test-tools lint bench redis

build:
	CGO_ENABLED=0 go build -trimpath -o $(BIN)/firehose ./cmd/firehose

redis:
	$(call need,redis-server,redis-server,redis)

test: redis
	go test -race ./...

# What the tests of real clients and of the console need. Without it they skip.
test-tools: redis
	@/usr/bin/python3 -c 'import tweepy' 2>/dev/null || .ci/install python3-tweepy ""
	$(call need,chromium,chromium,)
	$(call need,npm,nodejs npm,node)
	cd cmd/firehose/testdata/clients && npm ci --ignore-scripts --no-audit --no-fund

lint:
	go build ./...
	go vet ./...
	go run $(GOLANGCI_LINT) run --config .ci/golangci.yml

# BENCH holds flags for firehose-bench, such as BENCH="--workloads ingest --rounds 1".
bench: build redis
	@test -e /usr/lib/nginx/modules/ngx_nchan_module.so || .ci/install "nginx-light libnginx-mod-nchan" ""
	@test -x $(BIN)/centrifugo || GOBIN=$(BIN) go install $(CENTRIFUGO)
	PATH="$(BIN):$$PATH:/usr/sbin" go run ./cmd/firehose-bench $(BENCH)
