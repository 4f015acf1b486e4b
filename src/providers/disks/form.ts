export type {
  DifferenceKind,
  DiskField as Field,
  DiskLayout as DiskForms,
  DiskSchema as DiskForm,
  Effect,
  LiveDrive,
} from "../schema.ts";
