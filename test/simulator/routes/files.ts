import { failure } from "../errors.ts";
import { free } from "../operations/allocation.ts";
import { findVolume, putVolume, storageOn } from "../storage.ts";
import { startTask } from "../tasks.ts";
import { volidOf } from "./storage.ts";

/** No URL is ever fetched: every download has this size. */
const DOWNLOAD_SIZE = 256 * 2 ** 20;

function storeFile(request, type, size) {
  const { model, user, node, storage, params } = request;
  user.require(`/storage/${storage}`, "Datastore.AllocateTemplate");
  if (!storageOn(model, node, storage).content.split(",").includes(params.content)) {
    throw failure(`storage '${storage}' is not configured for content-type '${params.content}'`);
  }
  const volid = `${storage}:${params.content}/${params.filename}`;
  return startTask(request, type, type === "download" ? params.filename : "", () => {
    if (type === "download" && findVolume(model, node, volid))
      throw failure(`refusing to override existing file '${volid}'`);
    putVolume(model, node, volid, size);
  });
}

function deleteVolume(request) {
  const { model, user, node, storage } = request;
  user.require(`/storage/${storage}`, "Datastore.Allocate");
  return startTask(request, "imgdel", storage, () => free(model, node, volidOf(request)));
}

export const fileRoutes = {
  "GET /nodes/{node}/query-url-metadata": ({ params }) => ({
    filename: params.url.split("/").at(-1),
    mimetype: "application/octet-stream",
    size: DOWNLOAD_SIZE,
  }),
  "POST /nodes/{node}/storage/{storage}/download-url": (request) => storeFile(request, "download", DOWNLOAD_SIZE),
  "POST /nodes/{node}/storage/{storage}/upload": (request) => storeFile(request, "imgcopy", request.params.size),
  "DELETE /nodes/{node}/storage/{storage}/content/{volume}": deleteVolume,
};
