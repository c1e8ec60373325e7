-- For wrk. Arguments: a file with one JSON body a line, and a name for this run.
-- `@id@` in a body becomes a value that no other request has.

local bodies, sent, run = {}, 0, ""

function init(arguments)
  for line in io.lines(arguments[1]) do
    local before, after = line:match("^(.-)@id@(.*)$")
    bodies[#bodies + 1] = before and { before, after } or wrk.format("POST", nil, nil, line)
  end
  run = arguments[2]
end

function request()
  sent = sent + 1
  local body = bodies[sent % #bodies + 1]
  if type(body) == "string" then
    return body
  end
  return wrk.format("POST", nil, nil, body[1] .. run .. sent .. body[2])
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format(
    '{"requests": %d, "seconds": %f, "p99_millis": %f, "refused": %d, "lost": %d}\n',
    summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout
  ))
end
