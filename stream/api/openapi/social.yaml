shared:
  actor: &actor {$ref: "#/components/parameters/Actor"}
  self: &self [*actor]
  about: &about [*actor, {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/Id"}}]
  limit: &limit {$ref: "#/components/parameters/Limit"}
  after: &after {$ref: "#/components/parameters/After"}
  call: &call {tags: [Social]}
  list: &list {<<: *call, parameters: [*limit, *after]}
  once: &once {<<: *call, parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]}
  problem: &problem {default: {$ref: "#/components/responses/Problem"}}
  done: &done {<<: *problem, "204": {description: Done.}}
  user: &user {$ref: "#/components/responses/User"}
  relationship: &relationship {$ref: "#/components/responses/Relationship"}
  status: &status {$ref: "#/components/responses/Status"}
  directMessage: &directMessage {$ref: "#/components/responses/DirectMessage"}
  users: &users {$ref: "#/components/responses/Users"}
  suggestions: &suggestions {$ref: "#/components/responses/Suggestions"}
  statuses: &statuses {$ref: "#/components/responses/Statuses"}
  directMessages: &directMessages {$ref: "#/components/responses/DirectMessages"}
  conversations: &conversations {$ref: "#/components/responses/Conversations"}
  tags: &tags {$ref: "#/components/responses/Tags"}

paths:
  /v1/users:
    parameters: *self
    post:
      <<: *call
      operationId: createUser
      summary: Create a user
      description: Needs the `social` scope. A screen name that is taken, in any case, is a 409.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewUser"}}}}
      responses: {<<: *problem, "201": *user}
  /v1/users/{id}:
    parameters: *about
    get: {<<: *call, operationId: getUser, summary: A user, responses: {<<: *problem, "200": *user}}
  /v1/users/by/{name}:
    parameters: [*actor, {name: name, in: path, required: true, schema: {type: string}}]
    get: {<<: *call, operationId: getUserByName, summary: "A user, by screen name", responses: {<<: *problem, "200": *user}}
  /v1/me:
    parameters: *self
    get: {<<: *call, operationId: getMe, summary: The acting user, responses: {<<: *problem, "200": *user}}
    patch:
      <<: *call
      operationId: updateMe
      summary: Change the profile
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Profile"}}}}
      responses: {<<: *problem, "200": *user}
    delete: {<<: *call, operationId: deleteMe, summary: "Delete the account, and all that it posted", responses: *done}
  /v1/me/following/{id}:
    parameters: *about
    put:
      <<: *call
      operationId: follow
      summary: "Follow a user, or ask to"
      responses: {<<: *problem, "200": *relationship, "202": {description: The user is protected and must approve., content: {application/json: {schema: {$ref: "#/components/schemas/Relationship"}}}}}
    delete: {<<: *call, operationId: unfollow, summary: "Unfollow, or take back a request", responses: {<<: *problem, "200": *relationship}}
  /v1/me/followers/{id}:
    parameters: *about
    delete: {<<: *call, operationId: removeFollower, summary: Remove a follower, responses: {<<: *problem, "200": *relationship}}
  /v1/me/requests:
    parameters: *self
    get: {<<: *list, operationId: listRequests, summary: Who has asked to follow, responses: {<<: *problem, "200": *users}}
  /v1/me/requests/{id}:
    parameters: *about
    put: {<<: *call, operationId: approveRequest, summary: Approve a request, responses: {<<: *problem, "200": *relationship}}
    delete: {<<: *call, operationId: rejectRequest, summary: Reject a request, responses: {<<: *problem, "200": *relationship}}
  /v1/users/{id}/followers:
    parameters: *about
    get: {<<: *list, operationId: listFollowers, summary: A user's followers, responses: {<<: *problem, "200": *users}}
  /v1/users/{id}/following:
    parameters: *about
    get: {<<: *list, operationId: listFollowing, summary: Whom a user follows, responses: {<<: *problem, "200": *users}}
  /v1/users/{id}/relationship:
    parameters: *about
    get: {<<: *call, operationId: getRelationship, summary: How the acting user stands to another, responses: {<<: *problem, "200": *relationship}}
  /v1/users/{id}/common:
    parameters: *about
    get: {<<: *list, operationId: listCommon, summary: Whom both follow, responses: {<<: *problem, "200": *users}}
  /v1/me/suggestions:
    parameters: *self
    get: {<<: *list, operationId: listSuggestions, summary: "Friends of friends, most shared first", responses: {<<: *problem, "200": *suggestions}}
  /v1/statuses:
    parameters: *self
    post:
      <<: *once
      operationId: postStatus
      summary: Post a status
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Draft"}}}}
      responses: {<<: *problem, "201": *status}
  /v1/statuses/{id}:
    parameters: *about
    get:
      <<: *call
      operationId: getStatus
      summary: "A status, which counts as a view"
      description: A deleted one is a 410 with `deleted`.
      responses: {<<: *problem, "200": *status}
    delete: {<<: *call, operationId: deleteStatus, summary: Delete a status of one's own, responses: *done}
  /v1/statuses/{id}/replies:
    parameters: *about
    get: {<<: *list, operationId: listReplies, summary: A status's replies, responses: {<<: *problem, "200": *statuses}}
  /v1/statuses/{id}/reposts:
    parameters: *about
    get: {<<: *list, operationId: listReposts, summary: A status's reposts, responses: {<<: *problem, "200": *statuses}}
  /v1/me/reposts/{id}:
    parameters: *about
    put: {<<: *call, operationId: repost, summary: Repost a status, responses: {<<: *problem, "200": *status}}
    delete: {<<: *call, operationId: unrepost, summary: Take back a repost, responses: *done}
  /v1/me/favorites/{id}:
    parameters: *about
    put: {<<: *call, operationId: favorite, summary: Favorite a status, responses: {<<: *problem, "200": *status}}
    delete: {<<: *call, operationId: unfavorite, summary: Take back a favorite, responses: *done}
  /v1/me/favorites:
    parameters: *self
    get: {<<: *list, operationId: listFavorites, summary: The acting user's favorites, responses: {<<: *problem, "200": *statuses}}
  /v1/me/home:
    parameters: *self
    get: {<<: *list, operationId: listHome, summary: The home timeline, responses: {<<: *problem, "200": *statuses}}
  /v1/users/{id}/statuses:
    parameters: *about
    get: {<<: *list, operationId: listStatuses, summary: A user's statuses, responses: {<<: *problem, "200": *statuses}}
  /v1/me/messages/{id}:
    parameters: *about
    post:
      <<: *once
      operationId: sendMessage
      summary: Send a user a direct message
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Letter"}}}}
      responses: {<<: *problem, "201": *directMessage}
    get: {<<: *list, operationId: listMessages, summary: The direct messages with a user, responses: {<<: *problem, "200": *directMessages}}
  /v1/me/messages:
    parameters: *self
    get: {<<: *list, operationId: listConversations, summary: The conversations, responses: {<<: *problem, "200": *conversations}}
  /v1/top/users:
    parameters: *self
    get: {<<: *list, operationId: topUsers, summary: Users by followers, responses: {<<: *problem, "200": *users}}
  /v1/top/statuses:
    parameters: *self
    get: {<<: *list, operationId: topStatuses, summary: Statuses by views, responses: {<<: *problem, "200": *statuses}}
  /v1/top/tags:
    parameters: *self
    get:
      <<: *call
      operationId: topTags
      summary: Hashtags of the whole stream by uses
      parameters: [*limit, *after, {name: window, in: query, schema: {type: string, default: 1h}, description: Up to 24h.}]
      responses: {<<: *problem, "200": *tags}

components:
  parameters:
    Actor:
      name: Firehose-User
      in: header
      description: The id of the user whom a `social` token acts as. Without one, it can read only what is public.
      schema: {type: string}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 30}}
  responses:
    User: {description: A user., content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
    Relationship: {description: The relationship as it is now., content: {application/json: {schema: {$ref: "#/components/schemas/Relationship"}}}}
    Status: {description: A status., content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
    DirectMessage: {description: A direct message., content: {application/json: {schema: {$ref: "#/components/schemas/DirectMessage"}}}}
    Users:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/User"}}, next: {$ref: "#/components/schemas/Next"}}
    Suggestions:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/Suggestion"}}, next: {$ref: "#/components/schemas/Next"}}
    Statuses:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/Status"}}, next: {$ref: "#/components/schemas/Next"}}
    DirectMessages:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/DirectMessage"}}, next: {$ref: "#/components/schemas/Next"}}
    Conversations:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/Conversation"}}, next: {$ref: "#/components/schemas/Next"}}
    Tags:
      description: A page.
      content:
        application/json:
          schema:
            type: object
            required: [data]
            properties: {data: {type: array, items: {$ref: "#/components/schemas/TagCount"}}, next: {$ref: "#/components/schemas/Next"}}
