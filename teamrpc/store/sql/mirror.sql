-- name: outline
SELECT id, source, position, missing, digest FROM cards WHERE source <> 'board';

-- name: contents
SELECT id, title, fields, description, digest FROM cards WHERE source <> 'board';

-- name: content
SELECT id, title, fields, description, digest FROM cards WHERE id = :id;
