// The content of a message.
MATCH (message:Message {id: $messageId})
RETURN message.creationDate AS creationDate, coalesce(message.content, message.imageFile) AS content
