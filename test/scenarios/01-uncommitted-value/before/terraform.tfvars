token = "s3cr3t-above"
node  = "alder"
