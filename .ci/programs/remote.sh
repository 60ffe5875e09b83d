debian postgresql openssh-server openssh-client faketime
