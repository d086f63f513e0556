shared:
  text: &text {type: string}
  count: &count {type: integer, minimum: 0}
  number: &number {type: integer, format: int64}
  id: &id {$ref: "#/components/schemas/Id"}
  time: &time {type: string, format: date-time}
  cursor: &cursor {cursor: {$ref: "#/components/schemas/Cursor"}}
  objects: &objects {type: array, items: {type: object}}
  counts: &counts {type: object, additionalProperties: *count}
  matching: &matching
    matching_rules:
      type: array
      description: On a stream of stored rules.
      items: {type: object, required: [id, tag], properties: {id: *id, tag: *text}}
  notice: &notice {$ref: "#/components/schemas/Notice"}
  delete: &delete {$ref: "#/components/schemas/Delete"}
  removal: &removal {$ref: "#/components/schemas/Removal"}
  passedOn: &passedOn {type: object, description: "As it was ingested, with its ids in both forms."}
  subject: &subject {type: object, required: [id], properties: {id: *id, author_id: *id}}

components:
  schemas:
    Message:
      oneOf: [{$ref: "#/components/schemas/StreamedStatus"}, *delete, *removal, *notice]
    V2Message:
      oneOf: [{$ref: "#/components/schemas/StreamedPost"}, *delete, *removal, *notice]
    ComplianceMessage:
      oneOf: [{$ref: "#/components/schemas/ComplianceEvent"}, *notice]

    StreamedStatus:
      type: object
      description: A v1.1 status. Its other members are as they were published.
      required: [cursor, id, id_str, created_at, user, in_reply_to_status_id, retweet_count]
      additionalProperties: true
      properties:
        <<: [*cursor, *matching]
        id: *number
        id_str: *id
        created_at: {type: string, example: "Sat Jan 02 15:04:05 +0000 2027"}
        text: *text
        in_reply_to_status_id: {<<: *number, nullable: true}
        retweet_count: *count
        user:
          type: object
          required: [id, id_str, protected]
          additionalProperties: true
          properties: {id: *number, id_str: *id, screen_name: *text, protected: {type: boolean}}
    Delete:
      type: object
      required: [cursor, deleted, delete]
      properties:
        <<: [*cursor, *matching]
        deleted: {type: boolean, enum: [true]}
        delete:
          type: object
          required: [status, timestamp_ms]
          properties:
            status: {type: object, required: [id, id_str, user_id, user_id_str], properties: {id: *number, id_str: *id, user_id: *number, user_id_str: *id}}
            timestamp_ms: *text
    Removal:
      type: object
      description: Withdraws more than one status, or withholds one.
      required: [cursor]
      oneOf: [{required: [user_delete]}, {required: [user_protect]}, {required: [scrub_geo]}, {required: [status_withheld]}, {required: [user_withheld]}]
      properties: {<<: *cursor, user_delete: *passedOn, user_protect: *passedOn, scrub_geo: *passedOn, status_withheld: *passedOn, user_withheld: *passedOn}
    Notice:
      type: object
      description: About the stream itself.
      required: [cursor]
      oneOf: [{required: [checkpoint]}, {required: [warning]}, {required: [gap]}, {required: [disconnect]}]
      properties:
        <<: *cursor
        checkpoint:
          type: object
          required: [delivered, lag_ms, storage]
          properties: {delivered: *count, lag_ms: *count, storage: {type: string, enum: [ok, away]}}
        warning:
          type: object
          required: [code, message, percent_full]
          properties:
            code: {type: string, enum: [FALLING_BEHIND]}
            message: *text
            percent_full: {<<: *count, description: How much of the retained log the reader is behind.}
        gap:
          type: object
          required: [reason, from, to]
          properties: {reason: {type: string, enum: [trimmed, lost]}, from: *text, to: *text}
        disconnect:
          type: object
          required: [code, stream_name, reason, retry]
          properties:
            code:
              type: integer
              description: 1 shutdown, 4 stalled or overtaken by retention, 6 token revoked or expired, 7 displaced or closed, 9 finished, 10 storage lost history.
            stream_name: *text
            reason: *text
            retry: {type: boolean, description: Whether the same request with this message's cursor can succeed.}
        errors:
          type: array
          description: On a v2 stream, the disconnect in the form that X's clients look for.
          items: {type: object, properties: {title: *text, disconnect_type: *text, detail: *text}}

    StreamedPost:
      type: object
      required: [cursor, data, includes]
      properties:
        <<: [*cursor, *matching]
        data: {$ref: "#/components/schemas/Post"}
        includes:
          type: object
          properties:
            users:
              type: array
              items:
                type: object
                required: [id, name, username]
                additionalProperties: true
                properties: {id: *id, name: *text, username: *text, public_metrics: *counts}
            tweets: {type: array, items: {$ref: "#/components/schemas/Post"}}
            places: *objects
            media: *objects
    Post:
      type: object
      description: An X v2 post, with every field that is known.
      required: [id, text, edit_history_tweet_ids]
      properties:
        id: *id
        text: *text
        edit_history_tweet_ids: {type: array, items: *id}
        author_id: *id
        created_at: *time
        lang: *text
        in_reply_to_user_id: *id
        referenced_tweets:
          type: array
          items: {type: object, required: [type, id], properties: {type: {type: string, enum: [replied_to, retweeted, quoted]}, id: *id}}
        entities: {type: object, properties: {hashtags: *objects, cashtags: *objects, mentions: *objects, urls: *objects}}
        attachments: {type: object, properties: {media_keys: {type: array, items: *text}}}
        geo: {type: object, properties: {place_id: *text, coordinates: {type: object}}}
        public_metrics: *counts
        possibly_sensitive: {type: boolean}
    ComplianceEvent:
      type: object
      required: [cursor, data]
      properties:
        <<: *cursor
        data:
          type: object
          description: One member, named delete, user_delete, user_protect, scrub_geo, withheld or user_withheld.
          additionalProperties:
            type: object
            required: [event_at]
            properties: {tweet: *subject, user: *subject, up_to_tweet_id: *id, withheld_in_countries: {type: array, items: *text}, event_at: *time}
