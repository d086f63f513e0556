ARG GO_IMAGE=golang:1.26

FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /firehose ./cmd/firehose \
    && mkdir /data

# The image has no Redis of its own: give it one with --redis or FIREHOSE_REDIS.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /firehose /usr/bin/firehose
COPY LICENSE /usr/share/doc/firehose/
COPY --from=build --chown=65532:65532 /data /data
WORKDIR /data
USER 65532:65532
ENV PATH=/usr/bin FIREHOSE_LISTEN=:8080
EXPOSE 8080
ENTRYPOINT ["firehose"]
CMD ["serve"]
