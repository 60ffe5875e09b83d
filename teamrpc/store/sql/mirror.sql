-- name: outline
SELECT id, source, position, missing, digest FROM cards WHERE source <> 'board';

-- name: contents
SELECT id, title, fields, description, digest FROM cards WHERE source <> 'board';

-- name: content
SELECT id, title, fields, description, digest FROM cards WHERE id = :id;

-- name: begun
-- The task file's cards that have a history to lose. A finished one that has left the file is past that.
SELECT * FROM cards WHERE source = 'file' AND lane <> 'dropped' AND (lane <> 'done' OR missing = 0)
  AND (lane <> 'backlog' OR contract IS NOT NULL);

-- name: last_block
-- The last event that set or lifted a block on the card, with the note written with it.
SELECT kind, actor, detail,
  (SELECT text FROM notes WHERE notes.card = events.card AND notes.at = events.at ORDER BY id DESC LIMIT 1) AS note
FROM events WHERE card = :card AND kind IN ('blocked', 'unblocked', 'reclaimed', 'dropped') ORDER BY id DESC LIMIT 1;
