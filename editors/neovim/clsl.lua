-- Starts clsl's language server for files of Lisp and Rust. Put it in ~/.config/nvim/plugin/.

---@type integer|nil
local client = nil

---@param buffer integer
local function attach(buffer)
  local settings = {
    name = "clsl",
    cmd = { "clsl", "lsp" },
    on_exit = function()
      client = nil
    end,
  }
  if vim.lsp.start then
    vim.lsp.start(settings, { bufnr = buffer })
    return
  end
  -- Neovim 0.7 has only this.
  ---@diagnostic disable-next-line: deprecated
  client = client or vim.lsp.start_client(settings)
  if client then
    vim.lsp.buf_attach_client(buffer, client)
  end
end

vim.api.nvim_create_autocmd("FileType", {
  pattern = { "lisp", "rust" },
  ---@param event { buf: integer }
  callback = function(event)
    attach(event.buf)
  end,
})
