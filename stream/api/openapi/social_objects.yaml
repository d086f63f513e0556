shared:
  text: &text {type: string}
  flag: &flag {type: boolean}
  count: &count {type: integer, minimum: 0}
  number: &number {type: integer, format: int64}
  id: &id {$ref: "#/components/schemas/Id"}
  identity: &identity {id: *number, id_str: *id}
  time: &time {type: string, example: "Sat Jan 02 15:04:05 +0000 2027"}
  words: &words {type: string, minLength: 1, maxLength: 10000}
  user: &user {$ref: "#/components/schemas/User"}
  entities: &entities {$ref: "#/components/schemas/Entities"}
  indices: &indices {type: array, items: *count, minItems: 2, maxItems: 2}
  tags: &tags {type: array, items: {type: object, required: [text, indices], properties: {text: *text, indices: *indices}}}
  point: &point
    type: object
    nullable: true
    required: [coordinates]
    properties:
      type: {type: string, enum: [Point]}
      coordinates: {type: array, items: {type: number}, minItems: 2, maxItems: 2, description: "Longitude, then latitude."}
  profile: &profile
    screen_name: {type: string, pattern: "^[A-Za-z0-9_]{1,50}$"}
    name: {type: string, maxLength: 100}
    description: {type: string, maxLength: 1000}
    company: {type: string, maxLength: 100}
    profile_image_url: {type: string, maxLength: 2048}
    protected: {type: boolean, description: Only approved followers see the user's statuses.}
  userMembers: &userMembers
    <<: [*identity, *profile]
    created_at: *time
    followers_count: *count
    friends_count: *count
    statuses_count: *count
    favourites_count: *count

components:
  schemas:
    NewUser: {type: object, required: [screen_name], properties: *profile}
    Profile: {type: object, description: What is left out stays as it is., properties: *profile}
    User: {type: object, required: [id, id_str, screen_name, name, protected, followers_count, friends_count, statuses_count], properties: *userMembers}
    Suggestion:
      type: object
      required: [id_str, screen_name, shared_count]
      properties: {<<: *userMembers, shared_count: {<<: *count, description: How many of those whom the acting user follows follow this one.}}
    Relationship:
      type: object
      required: [following, followed_by]
      properties: {following: *flag, followed_by: *flag, following_requested: *flag, following_received: *flag}
    Draft:
      type: object
      required: [text]
      properties:
        text: *words
        title: {type: string, maxLength: 1000}
        lang: {type: string, example: pt-BR}
        tags: {type: array, maxItems: 100, items: *text, description: They become hashtag entities.}
        coordinates: *point
        in_reply_to_status_id_str: *id
        quoted_status_id_str: *id
    Status:
      type: object
      required: [id, id_str, created_at, text, entities, user, retweet_count, favorite_count]
      properties:
        <<: *identity
        created_at: *time
        text: *text
        title: *text
        lang: *text
        entities: *entities
        coordinates: *point
        user: *user
        in_reply_to_status_id: {<<: *number, nullable: true}
        in_reply_to_status_id_str: {<<: *text, nullable: true}
        in_reply_to_user_id: {<<: *number, nullable: true}
        in_reply_to_user_id_str: {<<: *text, nullable: true}
        in_reply_to_screen_name: {<<: *text, nullable: true}
        is_quote_status: *flag
        quoted_status_id: *number
        quoted_status_id_str: *id
        quoted_status: {$ref: "#/components/schemas/Status"}
        retweeted_status: {$ref: "#/components/schemas/Status"}
        retweet_count: *count
        favorite_count: *count
        reply_count: *count
        view_count: *count
        retweeted: {<<: *flag, description: By the acting user.}
        favorited: {<<: *flag, description: By the acting user.}
    Entities:
      type: object
      required: [hashtags, symbols, user_mentions, urls]
      properties:
        hashtags: *tags
        symbols: *tags
        user_mentions:
          type: array
          items: {type: object, required: [screen_name, indices], properties: {<<: *identity, screen_name: *text, indices: *indices}}
        urls:
          type: array
          items: {type: object, required: [url, indices], properties: {url: *text, expanded_url: *text, display_url: *text, indices: *indices}}
    Letter: {type: object, required: [text], properties: {text: *words}}
    DirectMessage:
      type: object
      required: [id_str, created_at, text, sender_id_str, recipient_id_str]
      properties:
        <<: *identity
        created_at: *time
        text: *text
        entities: *entities
        sender: *user
        sender_id: *number
        sender_id_str: *id
        sender_screen_name: *text
        recipient: *user
        recipient_id: *number
        recipient_id_str: *id
        recipient_screen_name: *text
    Conversation:
      type: object
      required: [user, last_message]
      properties: {user: *user, last_message: {$ref: "#/components/schemas/DirectMessage"}}
    TagCount: {type: object, required: [tag, count], properties: {tag: *text, count: *count}}
