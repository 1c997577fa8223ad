# The tree that the records start from, and the changes that are staged in it: one of each kind.

plant_tree() {
    local name
    mkdir -p to-link remade deep/er
    mkdir -m 555 closed
    for name in edited gone mode same to-folder to-link/inner remade/old deep/er/edited; do
        echo "OLD $name" >"$name"
    done
    ln -s same link
    find . -exec touch -h -d 2020-01-01 {} +
}

export CHANGES='echo NEW >edited; echo NEW >>deep/er/edited; chmod 755 mode; ln -sf edited link
    rm gone to-folder; mkdir to-folder; echo NEW >to-folder/inner; rm -r to-link; ln -s edited to-link
    rm -r remade; mkdir remade; echo NEW >remade/new; mkdir -p new/empty; echo NEW >"new/a b"
    chmod 755 closed; echo NEW >closed/new; chmod 500 closed'
