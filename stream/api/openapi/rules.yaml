shared:
  text: &text {type: string}
  texts: &texts {type: array, items: *text}
  count: &count {type: integer, minimum: 0}
  problem: &problem {default: {$ref: "#/components/responses/Problem"}}
  rules: &rules {application/json: {schema: {$ref: "#/components/schemas/Rules"}}}
  dryRun: &dryRun {type: boolean, description: Check and answer without changing anything.}
  deleteAll: &deleteAll {type: boolean, description: Delete every rule first.}
  explanations: &explanations {type: array, items: {$ref: "#/components/schemas/Explanation"}}

paths:
  /2/tweets/search/stream/rules:
    get:
      operationId: listRules
      summary: List the token's stored rules
      description: Needs the `filter` scope. Rules belong to the token's name.
      tags: [X v2]
      parameters:
        - {name: ids, in: query, schema: *text, description: "Only these, with commas between them."}
        - {name: max_results, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
        - {name: pagination_token, in: query, schema: *text, description: The `next_token` of the page before.}
      responses: {<<: *problem, "200": {description: A page. `data` is left out if it is empty., content: *rules}}
    post:
      operationId: editRules
      summary: Add and delete stored rules
      description: Needs the `filter` scope. The change is atomic, and every event after `meta.cursor` sees it, on every node.
      tags: [X v2]
      parameters:
        - {name: dry_run, in: query, schema: *dryRun}
        - {name: delete_all, in: query, schema: *deleteAll}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                add:
                  type: array
                  items: {type: object, required: [value], properties: {value: {type: string, maxLength: 2048}, tag: {type: string, maxLength: 255}}}
                delete: {type: object, properties: {ids: *texts, values: *texts}}
                dry_run: *dryRun
                delete_all: *deleteAll
      responses:
        <<: *problem
        "200": {description: The request only deleted., content: *rules}
        "201": {description: The request added. A duplicate or invalid rule is in `errors`., content: *rules}
  /v1/explain:
    post:
      operationId: explain
      summary: Say why a status matches a filter, or how busy the filter would be
      description: Needs the `filter` scope.
      tags: [Streams]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Any filter parameters of filter.json.
              additionalProperties: true
              properties:
                rule: *text
                track: *text
                follow: *text
                locations: *text
                status: {type: object, description: A v1.1 status. It needs no ids.}
      responses:
        <<: *problem
        "200":
          description: With `status`, a verdict. Without, a survey of recent history.
          content: {application/json: {schema: {oneOf: [{$ref: "#/components/schemas/Verdict"}, {$ref: "#/components/schemas/Survey"}]}}}

components:
  schemas:
    Rules:
      type: object
      required: [meta]
      properties:
        data:
          type: array
          items: {type: object, required: [id, value], properties: {id: *text, value: *text, tag: *text}}
        meta:
          type: object
          required: [sent]
          properties:
            sent: {type: string, format: date-time}
            cursor: {$ref: "#/components/schemas/Cursor"}
            result_count: *count
            next_token: *text
            summary:
              type: object
              properties: {created: *count, not_created: *count, valid: *count, invalid: *count, deleted: *count, not_deleted: *count}
        errors:
          type: array
          items:
            type: object
            required: [value, title]
            properties:
              title: {type: string, enum: [DuplicateRule, UnprocessableEntity, RuleNotFound]}
              value: *text
              id: *text
              details: *texts
              position: {type: integer, description: "The character at fault, from 1."}
    Verdict:
      type: object
      required: [matched, explanation]
      properties: {matched: {type: boolean}, explanation: {$ref: "#/components/schemas/Explanation"}}
    Explanation:
      type: object
      required: [condition, matched]
      properties:
        condition: {type: string, description: In rule syntax.}
        matched: {type: boolean}
        found_in: {type: string, description: Where a term stands., example: quoted hashtag}
        note: *text
        all: *explanations
        any: *explanations
        omitted: {<<: *count, description: The members left out of a long group.}
    Survey:
      type: object
      required: [matches_per_minute, matches, scanned, window_seconds, examples]
      properties:
        matches_per_minute: {type: number}
        matches: *count
        scanned: *count
        window_seconds: {type: number}
        examples: {type: array, items: {type: object}, description: "The latest matches, as v1.1 statuses."}
