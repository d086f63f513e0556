services:
  firehose:
    build: .
    image: firehose
    pull_policy: build
    environment:
      FIREHOSE_REDIS: redis://redis:6379
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    # Requests get 10 s to finish after the streams' goodbye.
    stop_grace_period: 20s
    read_only: true
    cap_drop: [ALL]
    ulimits:
      nofile: 524288

  redis:
    image: redis:8
    # A write is on disk before ingest acknowledges it.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, "", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      # It answers LOADING until it has read its files.
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      start_period: 5m
    restart: unless-stopped

volumes:
  redis:
