# The files of this folder are merged into /openapi.json. An anchor reaches only
# its own file, and `shared` holds those that are no part of the document.
openapi: 3.0.3
info:
  title: firehose
  version: "1"
  description: >-
    A streaming HTTP server for statuses. Ids are 63-bit integers: where numbers are floats, read `id_str`.
    Limits are the defaults, which an operator can change. Replies may gain members.
  license: {name: MIT}
servers: [{url: /}]
security: [{bearer: []}]
tags:
  - {name: Ingest}
  - {name: Streams, description: "The v1.1 shapes. Each route is also served without `/1.1`."}
  - {name: X v2, description: The streams and stored rules of X's v2 API.}
  - {name: Social, description: "Needs the `user` scope, or `social` with `Firehose-User`."}
  - {name: Admin, description: Needs the `admin` scope.}
  - {name: Server}

shared:
  problem: &problem {default: {$ref: "#/components/responses/Problem"}}
  probe: &probe
    tags: [Server]
    security: []
    responses: {<<: *problem, "200": {description: It is., content: {text/plain: {schema: {type: string}}}}}
  count: &count {type: integer, minimum: 0}
  problemMembers: &problemMembers
    status: {type: integer}
    title: {type: string}
    detail: {type: string, description: The cause and the fix.}
    code: {type: string, description: "Stable, for programs to test.", example: cursor_expired}
  receiptMembers: &receiptMembers
    accepted: *count
    deleted: *count
    duplicates: {<<: *count, description: "Ids that are still in the log, or have a tombstone."}
    skipped: {<<: *count, description: "A stream's own notices, and statuses that are not public."}
    rejected: *count
    errors:
      type: array
      description: The first 1,000 rejected lines.
      items: {type: object, required: [line, message], properties: {line: {type: integer}, message: {type: string}}}
    assigned:
      type: array
      description: The ids given to statuses that had none.
      items: {type: object, required: [line, id_str], properties: {line: {type: integer}, id_str: {$ref: "#/components/schemas/Id"}}}
    cursor: {$ref: "#/components/schemas/Cursor"}
  caps: &caps
    max_connections: {<<: *count, default: 100, description: Open streams across nodes. 0 is no cap.}
    max_percent: {type: number, minimum: 0, maximum: 100, default: 10, description: "The largest sample, without the `firehose` scope. 0 is no cap."}
    max_rate: {type: number, minimum: 0, default: 0, description: Statuses a second on each stream. 0 is no cap.}
    user: {type: string, description: The id of the user whom the `user` scope acts as.}
  scopes: &scopes {type: array, items: {type: string, enum: [sample, filter, firehose, publish, user, social, admin]}}
  tokenMembers: &tokenMembers
    <<: *caps
    id: {type: string, description: The JWT's `jti`.}
    name: {type: string}
    scopes: *scopes
    created_at: {type: string, format: date-time}
    expires_at: {type: string, format: date-time}

paths:
  /:
    get:
      operationId: console
      summary: The console
      tags: [Server]
      security: []
      responses: {"200": {description: A page., content: {text/html: {schema: {type: string}}}}}
  /openapi.json:
    get:
      operationId: openAPI
      summary: This document
      tags: [Server]
      security: []
      responses: {"200": {description: OpenAPI 3.0., content: {application/json: {schema: {type: object}}}}}
  /healthz:
    get: {<<: *probe, operationId: health, summary: Whether the node is alive}
  /readyz:
    get: {<<: *probe, operationId: ready, summary: Whether the node reaches storage and is level with the log}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      tags: [Admin]
      responses: {<<: *problem, "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}}

  /v1/ingest:
    post:
      operationId: ingest
      summary: Publish statuses and deletes
      description: Needs the `publish` scope. The reply comes once storage has the lines. Sending a line again is safe.
      tags: [Ingest]
      parameters:
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {name: Content-Encoding, in: header, schema: {type: string, enum: [gzip, identity]}}
      requestBody:
        description: >-
          One JSON object a line, whatever the content type: a v1.1 status, or a `delete`, `user_delete`, `user_protect`,
          `scrub_geo`, `status_withheld` or `user_withheld`. A line may have 256 KiB, and the body 64 MiB unpacked.
        content:
          application/x-ndjson:
            schema: {type: string}
            example: |
              {"text":"hi","user":{"id_str":"7"}}
              {"delete":{"status":{"id_str":"1","user_id_str":"7"}}}
      responses:
        <<: *problem
        "200": {description: Every line was taken., content: {application/json: {schema: {$ref: "#/components/schemas/Receipt"}}}}
        "422":
          description: Some lines were rejected. The others are stored.
          content:
            application/problem+json:
              schema: {type: object, required: [code, rejected, errors, cursor], properties: {<<: [*problemMembers, *receiptMembers]}}

  /v1/tokens:
    get:
      operationId: listTokens
      summary: List the live tokens
      tags: [Admin]
      responses:
        <<: *problem
        "200":
          description: Their records, without the JWTs.
          content:
            application/json:
              schema: {type: object, required: [data], properties: {data: {type: array, items: {$ref: "#/components/schemas/Token"}}}}
    post:
      operationId: createToken
      summary: Create a token
      tags: [Admin]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                <<: *caps
                name: {type: string, maxLength: 128, description: One that no live token has.}
                scopes: *scopes
                scope: {type: string, description: "The scopes with commas between them, instead of `scopes`."}
                ttl: {type: string, default: 2160h}
      responses:
        <<: *problem
        "201":
          description: The record, and the only copy of the JWT.
          content:
            application/json:
              schema: {type: object, required: [token, name, expires_at], properties: {<<: *tokenMembers, token: {type: string}}}
  /v1/tokens/{name}:
    delete:
      operationId: revokeToken
      summary: Revoke a token, and end its streams
      tags: [Admin]
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses: {<<: *problem, "204": {description: Revoked.}}
  /v1/connections:
    get:
      operationId: listConnections
      summary: List the open streams of all nodes
      tags: [Admin]
      parameters: [{$ref: "#/components/parameters/After"}]
      responses:
        <<: *problem
        "200":
          description: A page of them.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties: {data: {type: array, items: {$ref: "#/components/schemas/Connection"}}, next: {$ref: "#/components/schemas/Next"}}
  /v1/connections/{id}:
    delete:
      operationId: closeConnection
      summary: Close a stream
      tags: [Admin]
      parameters: [{name: id, in: path, required: true, schema: {type: string}}]
      responses: {<<: *problem, "204": {description: It ends with disconnect code 7.}}

components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, bearerFormat: JWT, description: "From `firehose token create`. An OAuth 1.0a header may carry it as `oauth_token` instead."}
    query: {type: apiKey, in: query, name: access_token, description: "For EventSource, on streams only."}
  parameters:
    After: {name: after, in: query, schema: {type: string}, description: The `next` of the page before.}
    IdempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string}, description: A retry with the same key and body adds nothing.}
  responses:
    Problem:
      description: >-
        A refusal: 400 bad request or cursor, 401 bad token, 403 scope, 404 not found, 406 bad or missing filter, 409 conflict,
        410 expired cursor or deleted status, 413 past a limit, 429 at the connection cap, 503 try again.
      headers:
        Retry-After: {description: "Seconds to wait, on a 429 or 503.", schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Id: {type: string, pattern: "^[0-9]+$", example: "7"}
    Cursor: {type: string, description: "An opaque, URL-safe place in the log, valid on every node and for any filter."}
    Next: {type: string, description: The `after` of the next page. The last page has none.}
    Problem:
      type: object
      required: [status, title, detail, code]
      properties:
        <<: *problemMembers
        parameter: {type: string, description: The one at fault.}
        position: {type: integer, description: "The character of a rule at fault, from 1."}
        oldest: {type: string, description: "With `cursor_expired`, the oldest cursor that works."}
        deleted: {type: boolean}
        connection_issue: {type: string, description: What X's clients tell refusals apart by.}
    Receipt: {type: object, required: [accepted, deleted, duplicates, skipped, rejected, errors, cursor], properties: *receiptMembers}
    Token: {type: object, required: [id, name, scopes, max_connections, max_percent, max_rate, created_at, expires_at], properties: *tokenMembers}
    Connection:
      type: object
      required: [id, node, token, route, remote, connected_at, lag_events, lag_ms]
      properties:
        id: {type: string}
        node: {type: string}
        token: {type: string, description: Its name.}
        route: {type: string}
        remote: {type: string}
        connected_at: {type: string, format: date-time}
        lag_events: *count
        lag_ms: *count
