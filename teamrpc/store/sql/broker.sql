-- name: owed
SELECT events.*, cards.work,
  CASE WHEN events.kind IN ('done', 'landed') AND cards.landed_at IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM events AS later
    WHERE later.card = events.card AND later.id > events.id AND later.kind IN ('done', 'landed')
  ) THEN 1 ELSE 0 END AS lands,
  (SELECT text FROM notes WHERE notes.card = events.card AND notes.at = events.at ORDER BY id DESC LIMIT 1) AS note
FROM events JOIN cards ON cards.id = events.card
WHERE events.id > :after AND cards.source = :source AND :card IN ('', events.card)
  AND events.kind IN ('pulled', 'claimed', 'retaken', 'assigned', 'blocked', 'done', 'landed', 'lost')
ORDER BY events.id LIMIT 1;

-- name: foreign_ids
SELECT id FROM cards WHERE source <> :source;

-- name: any_listed
SELECT id FROM cards WHERE source = :source AND missing = 0 LIMIT 1;
