-- Edits the shader `scale` in the buffer that is open, and leaves with a failure unless each step holds.

---@param what string
---@param test fun(): boolean
local function await(what, test)
  assert(vim.wait(60000, test, 5), "never saw " .. what)
end

---@return string
local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

---@param pattern string
local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern)
end

---@param method string
---@return any
local function ask(method)
  local place = { line = vim.fn.line(".") - 1, character = vim.fn.col(".") - 1 }
  local answers = vim.lsp.buf_request_sync(0, "textDocument/" .. method, {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    position = place,
    range = { start = place, ["end"] = place },
    context = { diagnostics = {}, triggerKind = 1, isRetrigger = false },
    options = { tabSize = 2, insertSpaces = true },
  }, 60000)
  local _, answer = next(assert(answers))
  return assert(answer and answer.result, method)
end

---@param count integer
local function await_diagnostics(count)
  await(count .. " diagnostics", function()
    return #vim.diagnostic.get(0) == count
  end)
end

local function steps()
  local whole = text()

  vim.cmd([[%s/(\* factor/(* facter/]])
  await_diagnostics(1)
  go_to("facter")
  local diagnostic = vim.diagnostic.get(0)[1]
  assert(diagnostic.lnum == vim.fn.line(".") - 1 and diagnostic.col == vim.fn.col(".") - 1, "the place")
  vim.lsp.util.apply_workspace_edit(ask("codeAction")[1].edit, "utf-16")
  assert(text() == whole, "the quick fix")
  await_diagnostics(0)

  go_to([[numbers \zsi]])
  assert(ask("hover").contents.value:find(":uint, not uniform", 1, true), "the hover")
  assert(ask("signatureHelp").signatures[1].label == "(aref array index ...)", "the signature")
  vim.lsp.buf.definition()
  await("the definition", function()
    return vim.fn.getline("."):sub(vim.fn.col(".")):find("i (x", 1, true) == 1
  end)

  vim.cmd([[%s/^ *(setf/(setf/]])
  vim.lsp.util.apply_text_edits(ask("formatting"), vim.api.nvim_get_current_buf(), "utf-16")
  assert(text() == whole, "the formatting")

  vim.cmd([[%s/(\* factor.*/(* fac /]])
  await_diagnostics(1)
  go_to([[fac\zs $]])
  local labels = {}
  for _, item in ipairs(ask("completion")) do
    labels[item.label] = true
  end
  assert(labels.factor and labels.i, "completion in a half-typed form")
end

local is_well, why = pcall(steps)
io.stderr:write(is_well and "all held" or tostring(why))
vim.cmd(is_well and "qall!" or "cquit")
