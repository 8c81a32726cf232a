-- Each ride's time and distance since its car set off. Straight lines between the points cut corners.
WITH steps AS (
    SELECT ride_id, time,
           radians(latitude - lag(latitude) OVER ride) AS north,
           sin(radians(longitude - lag(longitude) OVER ride)) * cos(radians(latitude)) AS east
    FROM read_parquet(getvariable('trails') || '/date=*/*.parquet')
    WINDOW ride AS (PARTITION BY ride_id ORDER BY time)
)
SELECT ride_id,
       min(time) AS first_time,
       count(*) AS points,
       round(epoch(max(time) - min(time)), 1) AS seconds,
       round(6371010 * coalesce(sum(sqrt(north * north + east * east)), 0)) AS meters
FROM steps
GROUP BY ride_id
ORDER BY first_time;
