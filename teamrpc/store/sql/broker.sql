-- name: owed
SELECT events.*, cards.lane,
  (SELECT text FROM notes WHERE notes.card = events.card AND notes.at = events.at ORDER BY id DESC LIMIT 1) AS note
FROM events JOIN cards ON cards.id = events.card
WHERE events.id > :after AND cards.source = :source AND :card IN ('', events.card)
  AND events.kind IN ('pulled', 'claimed', 'retaken', 'assigned', 'blocked', 'done')
ORDER BY events.id LIMIT 1;

-- name: foreign_ids
SELECT id FROM cards WHERE source <> :source;

-- name: any_listed
SELECT id FROM cards WHERE source = :source AND missing = 0 LIMIT 1;
