-- name: all
SELECT * FROM adoptions;
